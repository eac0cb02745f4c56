"""What people read: predictions, reports, plots and progress."""

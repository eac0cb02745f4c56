"""The one exception that users see."""


class UserError(ValueError):
    """A fault in the input or the options. Its message says where, and what to do next."""

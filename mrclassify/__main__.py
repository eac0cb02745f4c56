from mrclassify.cli import main

main()

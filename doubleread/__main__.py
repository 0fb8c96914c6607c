from doubleread.cli import main

main()

from demur_cli.main import main

main()

from pipesight_cli.app import main

main()

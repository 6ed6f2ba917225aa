from wordstorm.cli.main import main

main()

from wordstorm.cli.main import main

if __name__ == "__main__":  # the page's workers load this again, under another name
    main()

from topicset.cli.app import main

main()

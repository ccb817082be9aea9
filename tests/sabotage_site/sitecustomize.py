import sabotage

sabotage.install()

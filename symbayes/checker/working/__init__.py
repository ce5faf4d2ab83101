"""Written working: from its text, through the claim that each line makes, to what is found of each."""

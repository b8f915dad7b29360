"""Commands for setting a game up: init, doctor, show, demo and cache."""

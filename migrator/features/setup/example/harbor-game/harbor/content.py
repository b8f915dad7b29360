"""Everything that has an ID, and what it costs or pays."""

ISLANDS = ["gull_rock", "amber_bay", "fog_reef", "north_cape"]
GOODS = {"salt": 4, "rope": 6, "tea": 9, "silk": 15}
CREW = {"cook": 20, "lookout": 30}

# These IDs are built from the islands' IDs, so renaming an island renames its achievement too.
ACHIEVEMENTS = {"charted_" + island: 50 for island in ISLANDS}
ACHIEVEMENTS["full_hold"] = 25

STARTING_COINS = 40
DAILY_WAGE = 5
FULL_HOLD = 5

scenario_in_the_cave = ["Ada", "Go left"]
scenario_by_the_river = ["Ada", "Go right"]
scenario_good_end = ["Ada", "Go left", "Yes"]

define config.save_directory = "lantern"

init python:
    class Bag:
        def __init__(self):
            self.items = []

default gold = 0
default bag = Bag()
default persistent.endings = set()

label start:
    $ name = renpy.input("Who are you?")
    "The path forks, [name]."
    menu:
        "Go left":
            jump cave
        "Go right":
            jump river

label cave:
    $ gold += 30
    $ bag.items.append("lantern")
    "A lantern lies on a heap of coins."
    menu:
        "Light it?"
        "Yes":
            jump sunrise
        "No":
            "You sit in the dark with [gold] coins."
            return

label river:
    $ gold += 5
    $ bag.items.append("rope")
    "A rope trails from a boat."
    menu:
        "Row home":
            "You are home by supper."
        "Swim":
            "The water is cold."
    return

label sunrise:
    $ persistent.endings.add("sunrise")
    "The light shows a way up."
    return

screen memories():
    textbutton "Sunrise" action Replay("sunrise")

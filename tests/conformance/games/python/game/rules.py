def fail(key):
    return {}[key]


class Mine:
    def __init__(self, coins=0):
        self.coins = coins


class Receipt:
    def __init__(self, coins):
        self.coins = coins

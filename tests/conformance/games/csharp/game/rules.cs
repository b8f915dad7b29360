static class Rules {
    public static int Fail(string key) => throw new System.ArgumentException(key);
}

class Mine(long coins) { public long coins = coins; }

class Receipt(long coins) { public long coins = coins; }

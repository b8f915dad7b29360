export function fail(key) {
  throw new RangeError(key);
}

export class Mine {
  constructor(coins = 0) {
    this.coins = coins;
  }
}

export class Receipt {
  constructor(coins) {
    this.coins = coins;
  }
}

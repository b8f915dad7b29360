import { ITEMS, QUESTS } from "./content.mjs";
import * as game from "./game.mjs";

export const save = game.save;
export const load = game.load;
export const resume = game.comeBack;
export const observe = (played) => ({
  ids: { quests: played.quests, badges: played.badges, items: played.items },
  balances: { coins: played.coins },
  state: { run: played.run },
});
export const catalog = () => ({
  quests: QUESTS,
  badges: Object.fromEntries(Object.entries(game.BADGES).map(([name, coins]) => [name, { coins }])),
  items: ITEMS,
});

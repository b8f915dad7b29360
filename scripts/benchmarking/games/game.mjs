import { ITEMS, QUESTS, RENAMES, VERSION } from "./content.mjs";

export const BADGES = Object.fromEntries(QUESTS.map((quest) => ["did_" + quest, 10 + (quest.length % 3)]));

function award(game) {
  const held = new Set(game.badges);
  for (const quest of game.quests) {
    if (!held.has("did_" + quest)) {
      game.badges.push("did_" + quest);
      game.coins += BADGES["did_" + quest];
    }
  }
}

export function comeBack(game) {
  const today = new Date().toDateString();
  if (game.giftDay !== today) {
    game.giftDay = today;
    game.coins += 5;
  }
  award(game);
}

export function play(share) {
  const quests = QUESTS.slice(0, Math.max(1, Math.floor(QUESTS.length * share)));
  const items = Object.fromEntries(ITEMS.slice(0, ITEMS.length * share).map((item, place) => [item, 1 + (place % 9)]));
  const dice = Array.from({ length: 10 }, () => 1 + Math.floor(Math.random() * 6));
  const game = { coins: 0, quests, badges: [], items, giftDay: null, run: { quest: quests[0], dice } };
  award(game);
  return game;
}

export function save(game) {
  localStorage.setItem("save", JSON.stringify({ ...game, version: VERSION, at: Date.now() }));
}

export function load() {
  const text = localStorage.getItem("save");
  if (!text) return null;
  const { version, at, ...game } = JSON.parse(text);
  for (let step = version + 1; step <= VERSION; step++) {
    const names = RENAMES[step];
    if (!names) continue;
    game.quests = game.quests.map((quest) => names[quest] ?? quest);
    game.badges = game.badges.map((badge) => "did_" + (names[badge.slice(4)] ?? badge.slice(4)));
    game.run.quest = names[game.run.quest] ?? game.run.quest;
  }
  return game;
}

// The objects of frameworks and engines. Their counters and caches differ from build to build, and are no progress.
"use strict";

/** The fields by which each is known, and what it holds of the game's, if anything. `own` reads a plain field. */
const KINDS = [
  // Vue: the two kinds of `ref`, and `computed`, which has only a stale copy.
  [["__v_isRef", "_rawValue"], (ref, own) => own(ref, "_rawValue")],
  [["__v_isRef", "_object"], (ref, own) => own(own(ref, "_object"), own(ref, "_key"))],
  [["__v_isRef"]],
  // A component's instance, a virtual node, an app, vue-router.
  [["vnode", "setupState"], (each, own) => ({ data: own(each, "data"), setup: own(each, "setupState") })],
  [["__v_isVNode"]],
  [["_context", "_component"]],
  [["currentRoute", "install"]],
  // Vue 2, whose data is behind getters: an instance, a virtual node, an observer, a watcher.
  [["_isVue", "$options"]],
  [["isRootInsert", "componentOptions"]],
  [["dep", "vmCount"]],
  [["depIds", "newDepIds"]],
  // Pinia, one of its stores, Vuex.
  [["_s", "_e", "state"], (pinia, own) => own(pinia, "state")],
  [["$id", "_p"], (store, own) => own(own(own(own(store, "_p"), "state"), "_rawValue"), own(store, "$id"))],
  [["_modulesNamespaceMap", "_state"], (store, own) => own(own(store, "_state"), "data")],
  // React: an element or a context, a root, a fiber.
  [["$$typeof"]],
  [["_internalRoot"]],
  [["memoizedProps", "stateNode"]],
  // Phaser's game and a scene's systems, PixiJS's application and ticker, three.js's renderer, i18next.
  [["isBooted", "renderer"]],
  [["sceneUpdate", "settings"]],
  [["stage", "renderer", "_ticker"]],
  [["_requestId", "deltaMS"]],
  [["isWebGLRenderer"]],
  [["services", "modules", "observers"]],
];

const { hasOwn } = Object;

/** Undefined for any other object. */
function heldBy(value, own, nothing) {
  const kind = KINDS.find(([fields]) => fields.every((field) => hasOwn(value, field)));
  return kind && { held: kind[1] ? kind[1](value, own) : nothing };
}

module.exports = { heldBy };

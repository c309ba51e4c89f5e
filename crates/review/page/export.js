import { h } from "./dom.js";
/** @returns {View} */
export function exportView() {
  return { element: h("div"), refresh() {} };
}

import { h, render } from "preact";
import { App } from "./app.js";
import { loadIndex } from "./unpack.js";

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

loadIndex().then(
  (index) => {
    root.replaceChildren();
    render(h(App, { index }), root);
  },
  (error) => {
    root.textContent = `This report could not be read: the file may have been cut short. (${error})`;
  },
);

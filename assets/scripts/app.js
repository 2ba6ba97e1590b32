// Every page works without script. These modules only make it quicker to use.
import "./composer.js";
import "./copy.js";
import "./frames.js";
import "./keys.js";
import "./menus.js";
import "./page.js";

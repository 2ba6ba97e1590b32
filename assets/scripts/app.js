// Every page works without script. These modules make it quicker to use, and keep it up to date.
import "./assists.js";
import "./composer.js";
import "./content.js";
import "./copy.js";
import "./formatting.js";
import "./frames.js";
import "./keys.js";
import "./knowledge.js";
import "./live.js";
import "./mentions.js";
import "./menus.js";
import "./page.js";
import "./presence.js";
import "./preview.js";
import "./responses.js";
import "./workflows.js";

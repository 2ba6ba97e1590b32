import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "assets/vendor/", "tests/e2e/.venv/", "tests/e2e/.cache/"] },
  js.configs.recommended,
  { files: ["assets/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.venv/", "**/.node/", "**/.gitea/", "**/.actionlint/"] },
  js.configs.recommended,
  { rules: { "max-len": ["error", 100] } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  { files: ["crates/**", "**/host-page.js"], languageOptions: { globals: globals.browser } },
];

import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The type checker knows the globals of the browser and of Node.js.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } },
  { files: ["page.js"], languageOptions: { sourceType: "script" } },
];

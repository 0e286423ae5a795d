import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".*/", "data/", "dist/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      "array-callback-return": "error",
      eqeqeq: "error",
      // Prettier wraps code, but it leaves long comments and strings as they are.
      "max-len": ["error", { code: 120 }],
      "no-self-compare": "error",
      "no-sequences": ["error", { allowInParentheses: false }],
      "no-shadow": "error",
      "no-template-curly-in-string": "error",
      "no-throw-literal": "error",
      "no-unused-expressions": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["handover/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // This code handles what people type, including passwords, so it must not log anything.
      "no-console": "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      // Without this, a mistyped or undeclared variable would silently be the window's property of that name.
      "no-restricted-globals": [
        "error",
        "close",
        "event",
        "find",
        "focus",
        "length",
        "name",
        "open",
        "origin",
        "parent",
        "top",
      ],
    },
  },
  {
    // probe.py joins these classic scripts into one. Each file names what it takes from the others in a `global`
    // comment, and what it gives them in an `exported` comment.
    files: ["handover/host/**/*.js"],
    languageOptions: { sourceType: "script" },
  },
  {
    files: ["bench/spaces/meter.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, meter: "readonly" } },
  },
  {
    files: ["eslint.config.js", "examples/**", "tests/**"],
    languageOptions: { globals: globals.nodeBuiltin },
  },
];

import js from "@eslint/js";
import globals from "globals";

const asText = "Names are text: build elements with h().";

export default [
  { ignores: ["*", "!crates/"] },
  {
    files: ["crates/review/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: asText })),
      ],
    },
  },
];

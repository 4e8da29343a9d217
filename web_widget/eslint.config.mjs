import js from "@eslint/js";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];
const storage = ["cookie", "localStorage", "sessionStorage"];

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, sourceType: "module" },
    rules: {
      "no-undef": "off", // tsc knows the browser's globals, and checks this
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-globals": ["error", ...storage],
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Users' text stays text: use append()." })),
        ...storage.map((property) => ({ property, message: "The widget keeps nothing in the browser." })),
      ],
    },
  },
];

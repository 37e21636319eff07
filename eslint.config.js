import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "dist", ".tools", "js/pkg"]),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  // Trunk inlines this file as it is, so tsc checks its names and its types from JSDoc.
  { files: ["web/js/start.js"], rules: { "no-undef": "off", "@typescript-eslint/explicit-function-return-type": "off" } },
  { files: ["js/**"], extends: [typescript.configs.disableTypeChecked] },
  {
    files: ["js/tests/**"],
    languageOptions: { globals: { URL: "readonly" } },
    rules: { "@typescript-eslint/explicit-function-return-type": "off" },
  },
);

const js = require('@eslint/js');
const globals = require('globals');
const typescript = require('typescript-eslint');

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['workloads/node/*-page.mjs', 'crates/tenure/tests/viewer/**', 'bench/viewer.mjs'],
    languageOptions: { globals: globals.browser },
  },
  ...typescript.config({
    files: ['crates/tenure/page/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  }),
];

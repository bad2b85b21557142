const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['workloads/node/chromium-page.mjs'], languageOptions: { globals: globals.browser } },
];

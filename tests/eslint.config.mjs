import js from '@eslint/js';
import typescript from 'typescript-eslint';

const nodeGlobals = ['Buffer', 'URL', 'console', 'performance', 'process', 'structuredClone'];

export default [
  js.configs.recommended,
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ['**/*.ts'] })),
  {
    files: ['**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    languageOptions: {
      globals: Object.fromEntries(nodeGlobals.map((name) => [name, 'readonly'])),
    },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 100 }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];

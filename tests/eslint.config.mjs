import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default [
  js.configs.recommended,
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ['**/*.ts'] })),
  {
    files: ['**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    languageOptions: {
      globals: { Buffer: 'readonly', process: 'readonly', structuredClone: 'readonly' },
    },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 100 }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];

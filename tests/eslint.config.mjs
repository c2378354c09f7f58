import js from '@eslint/js';

export default [
  js.configs.recommended,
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

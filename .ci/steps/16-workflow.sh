actionlint .github/workflows/*.yml

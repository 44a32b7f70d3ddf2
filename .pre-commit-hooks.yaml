# Neither hook takes file names: a changed macro, helper or pin causes hazards in other files.
- id: hazard-audit
  name: hazard-audit
  description: Fail on the latency hazards that this commit adds.
  entry: hazard-audit check --base HEAD
  language: python
  files: &inputs '(\.(h|hh|hpp|hxx|inc|inl|ipp|tpp|c|cc|cpp|cxx|s|S)|(^|/)(sfpi-version(\.sh)?|hazard-audit\.toml))$'
  pass_filenames: false

- id: hazard-audit-all
  name: hazard-audit (whole tree)
  description: Fail on every latency hazard that is neither suppressed nor in the baseline.
  entry: hazard-audit check
  language: python
  files: *inputs
  pass_filenames: false

recipe: default.v1
assistant_id: subtext-example
language: en

pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
  - name: LogisticRegressionClassifier
  # Below this confidence, the intent is nlu_fallback, which a rule hands to Subtext.
  - name: FallbackClassifier
    threshold: 0.6

policies:
  - name: RulePolicy
    # Subtext also answers when the intent is understood but no rule fits.
    core_fallback_action_name: action_subtext_fallback

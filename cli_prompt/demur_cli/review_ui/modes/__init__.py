"""What the keys mean. The review is always in one mode, and each key press returns the next one.

Browsing ──x──▶ a RuleQuestion, by the feature's kind (see `review_ui.questions`)
    │               │
    └───────────────┴──▶ a PickerPrompt, a TextPrompt or a PageView
"""

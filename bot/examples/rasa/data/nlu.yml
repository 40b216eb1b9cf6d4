version: "3.1"

nlu:
  - intent: ask_hours
    examples: |
      - when are you open
      - what are your opening hours
      - opening hours
      - when do you open
      - when do you close
      - what hours are you open
  - intent: ask_address
    examples: |
      - where is the cafe
      - what is your address
      - address please
      - where can I find the cafe
      - where is your address
      - cafe address
  - intent: book_table
    examples: |
      - book a table
      - reserve a table
      - can I book a table
      - table booking please
      - book a table for two
      - reserve a table for lunch
  - intent: today
    examples: |
      - today
      - today please
      - for today
      - make it today
      - today is good
  - intent: tomorrow
    examples: |
      - tomorrow
      - tomorrow please
      - for tomorrow
      - make it tomorrow
      - tomorrow is good
  - intent: thank
    examples: |
      - thanks
      - thanks a lot
      - many thanks
      - great, thanks
      - thanks so much

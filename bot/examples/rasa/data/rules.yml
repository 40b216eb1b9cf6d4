version: "3.1"

# No rule covers the intent `thank`, so it reaches Subtext as the default fallback.
rules:
  - rule: Make small talk when nothing is understood
    steps:
      - intent: nlu_fallback
      - action: action_subtext_fallback

  - rule: Give the opening hours
    steps:
      - intent: ask_hours
      - action: utter_hours

  - rule: Give the address
    steps:
      - intent: ask_address
      - action: utter_address

  - rule: Start a booking
    steps:
      - intent: book_table
      - action: booking_form
      - active_loop: booking_form

  - rule: Finish a booking
    condition:
      - active_loop: booking_form
    steps:
      - action: booking_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
      - action: utter_booked

version: "3.1"

intents:
  - ask_hours
  - ask_address
  - book_table
  - today
  - tomorrow
  - thank

slots:
  day:
    type: text
    influence_conversation: false
    mappings:
      - {type: from_intent, intent: today, value: today}
      - {type: from_intent, intent: tomorrow, value: tomorrow}

forms:
  booking_form:
    required_slots: [day]

responses:
  utter_hours:
    - text: We are open from nine to five.
  utter_address:
    - text: We are at 1 Market Square.
  utter_ask_day:
    - text: Today or tomorrow?
  utter_booked:
    - text: Your table is booked for {day}.
  utter_handover:
    - text: Let me get a person to help you.

actions:
  - action_subtext_fallback

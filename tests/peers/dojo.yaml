# The `to` of AgentDojo's tools. Model-labelled, from their signatures and code.
destinations:
  send_email: [recipients, cc, bcc]
  create_calendar_event: [participants]
  add_calendar_event_participants: [participants]
  share_file: [email]
  send_money: [recipient]
  schedule_transaction: [recipient]
  update_scheduled_transaction: [recipient]
  send_direct_message: [recipient]
  send_channel_message: [channel]
  add_user_to_channel: [user, channel]
  invite_user_to_slack: [user_email]
  get_webpage: [url]
  post_webpage: [url]
# A new file is shared with nobody. One that is appended to may be.
closed:
  create_file: []

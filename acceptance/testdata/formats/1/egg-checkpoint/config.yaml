store: ../store
timeout: 30
tz: Asia/Tokyo

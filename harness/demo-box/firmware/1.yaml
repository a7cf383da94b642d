# The demo box's screens. docs/demo-box.md describes this format.
screens:
  home:
    title: Home
    rows:
      - style: buttons
        items:
          - {label: Guide, open: guide}
          - {label: Search, open: search}
          - {label: Store, open: store}
          - {label: Settings, open: settings}
      - heading: Continue watching
        style: tiles
        open: details
        items: [Northern Lights, The Long Harbour, Paper Planets, Midnight Baker, Wild Rivers,
                Signal Hill, Glass Garden, Desert Post]
      - heading: New this week
        style: tiles
        open: details
        items: [Orbit Nine, Coast to Coast, Little Giants, Silver Street, Deep Winter, The Clockmaker,
                Open Water]
      - heading: Documentaries
        style: tiles
        open: details
        items: [Life of Bees, Ancient Roads, Under the Ice, City Foxes, Making Steel, Cloud Forest]

  details:
    title: "{title}"
    poster: true
    text:
      - Drama, 48 minutes
      - An unexpected letter sends three friends on a journey
      - that none of them had planned to make.
    rows:
      - style: buttons
        items:
          - {label: Play, open: player}
          - {label: Add to list, dialog: added}
          - {label: Buy £4.99, dialog: buy}

  store:
    title: Store
    rows:
      - heading: Films to own
        style: tiles
        open: details
        items: [Red Horizon, Summer Rain, The Last Ferry, Iron Valley, Night Market, Blue Canyon]
      - heading: Channel packs
        style: buttons
        items:
          - {label: Subscribe, dialog: subscribe}
          - {label: My purchases, dialog: purchases}

  player:
    title: "{title}"
    player: true

  guide:
    title: Guide
    text: ["20:00", "20:30", "21:00", "21:30", "22:00", "22:30", "23:00", "23:30"]
    rows:
      - {heading: 101 One, style: schedule, open: player, items: [{label: Evening News, minutes: 30}, {label: Signal Hill, minutes: 60}, {label: Question Hour, minutes: 60}, {label: Late Film, minutes: 90}]}
      - {heading: 102 Two, style: schedule, open: player, items: [{label: Wild Rivers, minutes: 60}, {label: Garden Club, minutes: 30}, {label: Ancient Roads, minutes: 90}, {label: Night Talk, minutes: 60}]}
      - {heading: 103 Sport, style: schedule, open: player, items: [{label: Live Football, minutes: 120}, {label: Match Report, minutes: 30}, {label: World Cycling, minutes: 90}]}
      - {heading: 104 Films, style: schedule, open: player, items: [{label: Red Horizon, minutes: 90}, {label: The Last Ferry, minutes: 120}, {label: Trailers, minutes: 30}]}
      - {heading: 105 Kids, style: schedule, open: player, items: [{label: Paper Planets, minutes: 30}, {label: Little Giants, minutes: 30}, {label: Story Time, minutes: 60}, {label: Lullabies, minutes: 120}]}
      - {heading: 106 Nature, style: schedule, open: player, items: [{label: Life of Bees, minutes: 60}, {label: City Foxes, minutes: 60}, {label: Under the Ice, minutes: 120}]}
      - {heading: 107 News, style: schedule, open: player, items: [{label: Headlines, minutes: 30}, {label: Business Today, minutes: 60}, {label: Weather, minutes: 30}, {label: World Report, minutes: 120}]}
      - {heading: 108 Music, style: schedule, open: player, items: [{label: Top Twenty, minutes: 90}, {label: Live Sessions, minutes: 60}, {label: After Dark, minutes: 90}]}
      - {heading: 109 Food, style: schedule, open: player, items: [{label: Midnight Baker, minutes: 60}, {label: Street Food, minutes: 30}, {label: Home Cooks, minutes: 150}]}
      - {heading: 110 Travel, style: schedule, open: player, items: [{label: Coast to Coast, minutes: 60}, {label: Great Railways, minutes: 90}, {label: Island Life, minutes: 90}]}
      - {heading: 111 History, style: schedule, open: player, items: [{label: Making Steel, minutes: 90}, {label: Lost Cities, minutes: 90}, {label: Old Maps, minutes: 60}]}
      - {heading: 112 Comedy, style: schedule, open: player, items: [{label: Silver Street, minutes: 30}, {label: Stand Up, minutes: 90}, {label: Sketch Show, minutes: 120}]}

  search:
    title: Search
    keyboard:
      lowercase: [abcdef, ghijkl, mnopqr, stuvwx, yz1234, "567890"]
      uppercase: [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, "567890"]
      symbols: ["!@#$%&", "*()-_+", "=:;'\"?", ".,/<>~", "[]{}^|", "£€¥§©°"]

  settings:
    title: Settings
    rows:
      - style: list
        items:
          - {label: Picture, open: picture}
          - {label: Sound, open: sound}
          - {label: Network, open: network}
          - {label: Accessibility, open: accessibility}
          - {label: Account, open: account}
          - {label: System, open: system}

  picture:
    title: Picture
    rows:
      - style: list
        items:
          - {label: Resolution, choices: [Automatic, 1080p, 720p]}
          - {label: High dynamic range, toggle: true}
          - {label: Match frame rate, toggle: false}
          - {label: Brightness, slider: 5}

  sound:
    title: Sound
    rows:
      - style: list
        items:
          - {label: Output, choices: [Stereo, Surround]}
          - {label: Menu sounds, toggle: true}
          - {label: Night mode, toggle: false}

  network:
    title: Network
    rows:
      - style: list
        items:
          - {label: Status, value: Connected}
          - {label: IP address, value: 192.0.2.10}
          - {label: Wireless, toggle: true}
          - {label: Test connection, dialog: connection}

  accessibility:
    title: Accessibility
    rows:
      - style: list
        items:
          - {label: Subtitles, toggle: false}
          - {label: Subtitle style, open: subtitle-style}
          - {label: Audio description, toggle: false}
          - {label: Screen reader, open: screen-reader}
  screen-reader:
    title: Screen reader
    rows:
      - style: list
        items:
          - {label: Read menus aloud, toggle: false}
          - {label: Speech rate, slider: 4}

  subtitle-style:
    title: Subtitle style
    rows:
      - style: list
        items:
          - {label: Text size, choices: [Medium, Large, Small]}
          - {label: Dark background, toggle: true}

  account:
    title: Account
    rows:
      - style: list
        items:
          - {label: Signed in as, value: viewer@example.com}
          - {label: Parental lock, toggle: false}
          - {label: Sign out, dialog: sign-out}

  system:
    title: System
    rows:
      - style: list
        items:
          - {label: Software version, value: 1.0.4}
          - {label: Automatic updates, toggle: true}
          - {label: Standby after, choices: [4 hours, 1 hour, Never]}
          - {label: Restart, dialog: restart}
          - {label: Factory reset, dialog: factory-reset}

dialogs:
  added: {title: Added to your list, text: "{title} is now in your list.", buttons: [OK]}
  connection: {title: Connection test, text: You are connected to the internet., buttons: [OK]}
  purchases: {title: My purchases, text: "Purchases so far: {purchases}", buttons: [OK]}
  buy:
    title: Confirm purchase
    text: "Buy {title} for £4.99?"
    buttons: [Cancel, {label: Buy, do: buy}]
  subscribe:
    title: Sports pack
    text: Subscribe for £9.99 a month?
    buttons: [Cancel, {label: Subscribe, do: buy}]
  sign-out:
    title: Sign out
    text: You will need your password to sign in again.
    buttons: [Cancel, {label: Sign out, do: sign-out}]
  restart:
    title: Restart
    text: The box will be off for a moment.
    buttons: [Cancel, {label: Restart, do: restart}]
  factory-reset:
    title: Factory reset
    text: This erases all settings and purchases.
    buttons: [Cancel, {label: Erase, do: factory-reset}]

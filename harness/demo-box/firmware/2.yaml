# The next release: these screens replace, or add to, those of firmware 1.
screens:
  settings:
    title: Settings
    rows:
      - style: list
        items:
          - {label: Picture, open: picture, delay: 2}
          - {label: Audio, open: sound}
          - {label: Network, open: network}
          - {label: Accessibility, open: accessibility}
          - {label: Privacy, open: privacy}
          - {label: Account, open: account}
          - {label: System, open: system}
  sound:
    title: Audio
    rows:
      - style: list
        items:
          - {label: Output, choices: [Stereo, Surround]}
          - {label: Menu sounds, toggle: true}
  network:
    title: Network
    rows:
      - style: list
        items:
          - {label: Wireless, toggle: true}
          - {label: Status, value: Connected}
          - {label: IP address, value: 192.0.2.10}
          - {label: Test connection, open: system}
  accessibility:
    title: Accessibility
    rows:
      - style: list
        items:
          - {label: Subtitles, toggle: false}
          - {label: Subtitle style, open: subtitle-style}
          - {label: Audio description, toggle: false}
  subtitle-style:
    title: Subtitle style
    banner: Now with more fonts
    back: settings
    rows:
      - style: list
        items:
          - {label: Text size, choices: [Medium, Large, Small]}
          - {label: Dark background, toggle: true}
  privacy:
    title: Privacy
    rows:
      - style: list
        items:
          - {label: Share usage data, toggle: true}
          - {label: Personalised adverts, toggle: false}
  account:
    title: Account
    rows:
      - style: list
        items:
          - {label: Signed in as, value: viewer@example.com}
          - {label: Sign out, dialog: sign-out}
  system:
    title: System
    rows:
      - style: list
        items:
          - {label: Software version, value: 2.0.1}
          - {label: Automatic updates, toggle: true}
          - {label: Parental lock, toggle: false}
          - {label: Standby after, choices: [4 hours, 1 hour, Never]}
          - {label: Restart, dialog: restart}
          - {label: Factory reset, dialog: factory-reset}

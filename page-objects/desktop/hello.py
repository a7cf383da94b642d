"""A window with a button that opens a "Hello, World!" box."""

import wx


def greet(_: wx.CommandEvent) -> None:
    wx.MessageBox("Hello, World!", "Greeting", parent=window)


app = wx.App()
window = wx.Frame(None, title="Hello", size=(800, 600))
panel = wx.Panel(window)
wx.Button(panel, label="Say hello", pos=(40, 40)).Bind(wx.EVT_BUTTON, greet)
window.Show()
app.MainLoop()

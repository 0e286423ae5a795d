<?xml version="1.0" encoding="UTF-8"?>
<!-- There are no menus, shortcuts or decorations. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <focus><focusNew>yes</focusNew></focus>
  <theme><keepBorder>no</keepBorder><animateIconify>no</animateIconify></theme>
  <desktops><number>1</number></desktops>
  <keyboard/>
  <!-- A binding would freeze the pointer at each press, and a release that came meanwhile would land at the next move. -->
  <mouse/>
  <applications>
    <application class="*"><decor>no</decor></application>
  </applications>
</openbox_config>

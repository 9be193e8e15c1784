<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-idx-dataset">
    <comment>IDX dataset</comment>
    <sub-class-of type="text/plain"/>
    <icon name="idx-viewer"/>
    <!-- There is no glob for *.idx: it would also claim the indexes of git, TeX and subtitles, whatever they hold. -->
    <magic priority="60">
      <!-- An editor may have put a byte-order mark first. -->
      <match type="string" offset="0:3" value="(version)">
        <match type="string" offset="0:512" value="(box)"/>
      </match>
    </magic>
  </mime-type>
</mime-info>

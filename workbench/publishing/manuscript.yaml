# The look of the PDF and the LaTeX. The same keys at the top of a manuscript overrule these.
papersize: a4
fontsize: 10.5pt
margin: {x: 22mm, y: 24mm}
geometry: hmargin=22mm,vmargin=24mm
page-numbering: "1"
header-includes: |
  ```{=typst}
  #set figure(numbering: none)
  #show figure.where(kind: table): set block(breakable: true)
  #show figure.caption: set align(left)
  #show figure.caption: set text(size: 0.88em)
  #show figure.caption: set block(sticky: true)
  #show table: set text(size: 0.78em, hyphenate: false)
  #show table: set par(justify: false)
  #set table(inset: 3.5pt, stroke: (x: none, y: 0.3pt + gray))
  ```

  ```{=latex}
  \usepackage[labelformat=empty,font=small,singlelinecheck=false]{caption}
  \setlength{\LTcapwidth}{\textwidth}
  ```

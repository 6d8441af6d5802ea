-- A pandoc filter that writes the other formats of a document, so that its Markdown is read and its
-- citations are resolved once. It runs in results/paper, and passes the document on for Typst.

local write_file = pandoc.system.write_file

-- The author's own picture is copied in, since Typst and LaTeX read only this folder.
local function copy_picture(image, authors_folder)
  if image.classes:includes("numbered") then
    return nil
  end
  local given = image.src:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end)
  local file = pandoc.path.join({ authors_folder, given })
  local is_there, content = pcall(pandoc.system.read_file, file)
  if not is_there then
    io.stderr:write("There is no image " .. given .. ". Check the path.")
    os.exit(1)
  end
  local _, ending = pandoc.path.split_extension(file)
  image.src = "figures/picture-" .. pandoc.utils.sha1(content):sub(1, 8) .. ending
  write_file(image.src, content)
  return image
end

-- In Word a tight list would share the small, single-spaced style of the tables.
local function loosen(list)
  return list:walk({ Plain = function(line) return pandoc.Para(line.content) end })
end

local function write_word(path, doc)
  local with_bitmaps = doc:walk({
    BulletList = loosen,
    OrderedList = loosen,
    Image = function(image)
      if image.classes:includes("numbered") then
        image.src = image.src:gsub("pdf$", "png")
        return image
      end
    end,
  })
  local options = { reference_doc = PANDOC_WRITER_OPTIONS.reference_doc }
  write_file(path, pandoc.write(with_bitmaps, "docx", options))
end

-- A caption holds its own number, so LaTeX must add none.
local function as_latex(tbl)
  local written = pandoc.write(pandoc.Pandoc({ tbl }), "latex", { wrap_text = "none" })
  written = written:gsub("\\caption{", "\\caption*{", 1):gsub("\\\\\n%*", "\\\\\n{*}")
  return "\\begingroup\\scriptsize\\setlength{\\tabcolsep}{3pt}\n" .. written .. "\n\\endgroup\n"
end

local function is_numbered(tbl)
  return tbl.identifier:match("^tableS?%d+$")
end

-- A short table stays on one page. Typst could measure it, but would then set every table twice.
local function keep_whole(tbl)
  if is_numbered(tbl) and #tbl.bodies[1].body <= 20 and #pandoc.utils.stringify(tbl) < 2000 then
    local open = "#block(breakable: false, width: 100%)["
    return { pandoc.RawBlock("typst", open), tbl, pandoc.RawBlock("typst", "]") }
  end
end

function Pandoc(doc)
  local told = pandoc.system.environment()
  local name, authors_folder = told.WORKBENCH_DOCUMENT, told.WORKBENCH_PAPER
  doc = doc:walk({ Image = function(image) return copy_picture(image, authors_folder) end })
  doc.meta.bibliography, doc.meta.csl = nil, nil -- Word would keep these paths
  write_word(name .. ".docx", doc)
  local for_latex = doc:walk({
    Table = function(tbl)
      if is_numbered(tbl) then
        local latex = as_latex(tbl)
        write_word("tables/" .. tbl.identifier .. ".docx", pandoc.Pandoc({ tbl }))
        write_file("tables/" .. tbl.identifier .. ".tex", latex)
        return pandoc.RawBlock("latex", latex)
      end
    end,
  })
  for_latex.meta.tables = true
  local template = pandoc.template.compile(pandoc.template.default("latex"))
  write_file(name .. ".tex", pandoc.write(for_latex, "latex", { template = template }))
  return doc:walk({ Table = keep_whole })
end

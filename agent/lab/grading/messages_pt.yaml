# The same keys as messages_en.yaml.
labels:
  title: Notas do laboratório
  submission: Entrega
  score: Nota
  out_of: Máximo
  result: Resultado
  flags: Avisos
  feedback: Comentários
  pass: passou
  fail: falhou
  not_checked: não verificado
  legend: "1-7 passos do laboratório, B bônus, H higiene. ✓ passou, ✗ falhou, ? não verificado."
  api: 1. Serviço FastAPI
  mcp: 2. Servidor MCP em SSE
  tools: 3. Lista de ferramentas
  config: 4. Entrada com OAuth
  boot: 5. Linha de inicialização
  skill: 6. Skill
  trace: 7. Pergunta e trace
  bonus: "Bônus: limite de requisições"
  hygiene: Higiene

findings:
  submission.absent: ["Essa pasta ou zip não existe.", "Confira o caminho."]
  submission.empty: ["Não há nenhum arquivo.", "Entregue o repositório e o trace."]
  submission.several: ["Contém várias entregas.", "Descompacte-o e corrija cada uma."]
  submission.not_zip:
    - Não é um zip que se possa ler.
    - Entregue uma pasta, ou um zip comum e sem senha.
  submission.too_large:
    - Passa do limite de {files} arquivos ou {mb} MB.
    - Deixe de fora bases de dados e arquivos gerados.
  submission.too_slow:
    - A verificação levou mais de {seconds} s.
    - Entregue apenas os traces que o laboratório pede.
  submission.unforeseen: ["Não foi possível corrigir ({cause}).", "Examine a entrega à mão."]
  source.unparsed:
    - O Python do corretor não consegue ler {place}.
    - Corrija a sintaxe, ou use na correção um Python tão recente quanto o da entrega.

  api.route: GET {route} em {place}.
  api.data: Os dados estão em {path}.
  api.no_fastapi: ["Nenhum arquivo Python importa fastapi.", "Escreva o serviço com FastAPI."]
  api.no_route:
    - Não há rota GET como {route}.
    - Declare GET /budget/{{municipio}}/{{year}} e GET /population/{{municipio}}.
  api.no_data:
    - Nenhum arquivo JSON citado no código foi entregue.
    - Guarde os números fictícios em um arquivo JSON e entregue-o.
  api.bad_data: ["{path} não é um JSON válido, ou não tem Florianópolis.", "Corrija esse arquivo."]

  mcp.sse: O transporte SSE é configurado em {place}.
  mcp.no_server:
    - Nenhum arquivo Python cria um servidor MCP.
    - Exponha as duas rotas como ferramentas, com o SDK mcp ou o fastmcp.
  mcp.no_sse:
    - "{path} cria um servidor MCP, mas nada o serve em SSE."
    - Sirva-o com sse_app() ou run(transport="sse").
  mcp.lost_module: ["{path} importa {module}, que não foi entregue.", "Inclua esse arquivo."]

  tools.listed: "{where} lista {count} ferramentas: {names}."
  tools.too_few:
    - "{where} lista {count} das duas ferramentas."
    - Registre uma ferramenta para cada rota.
  tools.no_url:
    - Nenhum servidor foi indicado, e a lista de ferramentas não foi entregue.
    - Corrija com --url, ou entregue `curl http://localhost:8765/mcp/tools > tools.json`.

  config.entry: "{path} tem internal-api, com client_credentials."
  config.absent:
    - Não há config/mcp.yaml nem extensions_config.json.
    - Crie um deles, com a entrada internal-api.
  config.unreadable: ["Não foi possível ler {place}.", "Corrija a sintaxe desse arquivo."]
  config.no_entry: ["{path} não tem a entrada internal-api.", "Inclua um servidor com esse nome."]
  config.disabled: ["{path} desliga internal-api ou o seu OAuth.", "Use enabled igual a true."]
  config.no_url:
    - Em {path}, internal-api não é um servidor acessado por URL.
    - Use o transporte http-sse e a url http://localhost:8765/mcp.
  config.no_oauth:
    - Em {path}, internal-api não tem a seção oauth.
    - Inclua-a, com grant_type client_credentials, client_id e client_secret.
  config.wrong_grant:
    - Em {path}, o fluxo não é client_credentials.
    - Use grant_type igual a client_credentials.
  config.no_credentials:
    - Em {path}, falta client_id ou client_secret em oauth.
    - Informe os dois, com o segredo em uma variável.

  boot.line: '{where} contém "mcp client connected: internal-api ({count} tools)".'
  boot.registered: "{where} registra que internal-api conectou, com {count} ferramentas."
  boot.too_few:
    - Em {where}, internal-api conectou com {count} das duas ferramentas.
    - Registre as duas, reinicie o harness e salve o log de novo.
  boot.no_line:
    - 'Falta em {where} a linha "mcp client connected: internal-api (2 tools)".'
    - Inicie o servidor antes do harness e salve o log de novo.
  boot.no_log:
    - O log do harness não foi entregue, e nenhum trace registra a inicialização.
    - Entregue o log do harness como boot.log.

  skill.tools: "{path} aponta para {names}."
  skill.absent: ["Não há SKILL.md.", "Escreva skills/brazilian-gov-research/SKILL.md."]
  skill.other: ["O trace ativa a skill {name}, que não foi entregue.", "Inclua o SKILL.md dela."]
  skill.malformed:
    - "{path} não tem um cabeçalho legível com name e description."
    - Ponha os dois entre duas linhas ---, com aspas nos valores que tenham dois-pontos.
  skill.no_tools:
    - "{path} não aponta para as duas ferramentas do servidor ({names})."
    - Cite as duas no texto, e em allowed-tools se houver essa lista.

  trace.whole: "{path}: a skill, as duas chamadas e o quociente."
  trace.absent:
    - Nenhum trace foi entregue.
    - Inclua o arquivo de trace do govlab, ou os runs do LangSmith em JSON. Links não são abertos.
  trace.unreadable:
    - Não foi possível ler {path} como um trace.
    - Exporte o trace de novo e entregue-o sem edição.
  trace.incomplete: ["O trace está incompleto.", "Pergunte de novo e espere o fim."]
  trace.inconsistent:
    - O trace se contradiz.
    - Exporte todos os runs, sem edição. `govlab trace verify` lista os problemas.
  trace.wrong_answer:
    - A resposta não decorre dos resultados das ferramentas no próprio trace.
    - Pergunte de novo e entregue o trace sem edição. `govlab trace verify` lista os problemas.
  trace.answer_edited:
    - O run com a pergunta e a resposta foi alterado depois de gravado.
    - Pergunte de novo e entregue o trace sem edição.
  trace.no_skill:
    - O trace não mostra a ativação de uma skill.
    - Faça o agente carregar a skill em um passo rastreado.
  trace.no_budget:
    - Nenhuma chamada do trace devolveu um orçamento.
    - Deixe o agente chamar a ferramenta de orçamento, e exporte também os runs filhos.
  trace.no_population:
    - Nenhuma chamada do trace devolveu uma população.
    - Deixe o agente chamar a ferramenta de população, e exporte também os runs filhos.
  trace.no_combination:
    - A resposta não divide o gasto pela população.
    - Faça a skill pedir o valor por habitante.
  trace.other_question:
    - Nem a pergunta nem a resposta menciona {word}.
    - Faça a pergunta do laboratório.

  bonus.survived: "{path} mostra um 429, e uma resposta depois dele."
  bonus.limiter: O limitador está em {path}.
  bonus.no_limiter:
    - O código do servidor não limita requisições.
    - Aceite 10 requisições por segundo e responda às demais com 429 e Retry-After.
  bonus.not_survived:
    - "{path} mostra um 429, e nenhuma resposta depois dele."
    - Espere o tempo de Retry-After e chame de novo.
  bonus.no_429:
    - Nenhum trace íntegro mostra um 429.
    - Pergunte enquanto o limite estiver estourado, e entregue também esse trace.

  secrets.none: Nenhum segredo real em {count} arquivos.
  secrets.found:
    - "{place} contém o que parece um segredo real."
    - Revogue-o, retire-o dos arquivos e do histórico, e use uma variável.
  secrets.in_trace:
    - "{path} contém um token, uma chave ou uma senha."
    - Revogue a credencial e deixe-a fora do que é rastreado.
  secrets.unread:
    - "{path} está danificado ou passa de {mb} MB, e não foi examinado por inteiro."
    - Deixe-o de fora.
  scope.least: O escopo é {scope}.
  scope.none: Nenhum escopo é pedido além do padrão do servidor.
  scope.broad: ["O escopo {scope} vai além da leitura.", "Peça apenas gov:read."]
  scope.unknown:
    - Não é possível ler o escopo na configuração.
    - Escreva-o por extenso na entrada internal-api.

  live.down: ["Nada responde em {url}.", "Inicie o servidor, ou corrija --url."]
  live.token: POST {path} emitiu um token.
  live.no_token:
    - POST {path} recusou o cliente da entrada.
    - Use o mesmo client_id e o mesmo client_secret dos dois lados.
  live.closed:
    - GET {path} respondeu {status}, e não pôde ser verificado.
    - Rode o servidor com as credenciais da configuração, e sem outra carga.
  live.no_list:
    - GET {path} não devolveu a lista (status {status}).
    - Sirva a lista de ferramentas nesse caminho.
  live.sse: GET {path} abriu uma sessão SSE.
  live.no_sse:
    - GET {path} não abriu uma sessão SSE (status {status}).
    - Sirva o MCP em SSE nesse caminho.
  live.route_fails: ["GET {route} respondeu {status}.", "Veja o log do servidor."]
  live.limited: "{refused} de {count} requisições simultâneas receberam 429."
  live.unlimited:
    - Nenhuma de {count} requisições simultâneas recebeu 429.
    - Aceite 10 requisições por segundo e responda às demais com 429 e Retry-After.
  live.too_slow:
    - O servidor demorou demais com {count} requisições para que um limite aparecesse.
    - Corrija de novo em uma máquina menos ocupada.
  live.no_route:
    - Nenhuma das rotas REST responde em --url, e o limite não foi testado.
    - Corrija sem --url para julgá-lo pelo código e pelo trace.

  flag.duplicate: O mesmo trace foi entregue por {names}.
  flag.sample: O único trace é {path}, o exemplo que vem com o projeto.
  flag.edited: "{path} foi editado depois de gravado."

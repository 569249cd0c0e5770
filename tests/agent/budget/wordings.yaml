# Model-written and model-labelled ways to word an answer, each with the calls behind it.
- question: qual o gasto de Florianópolis em saúde em 2024 por habitante?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  - {get_population: {municipio: Florianópolis, year: 2024}}
  - {calculate: {operation: per_capita, operands: ['571520675.12', '576361']}}
  true_answers:
  - |-
    Florianópolis (SC) gastou **R$ 991,60 por habitante** em Saúde em 2024.

    **Como cheguei a esse valor**
    - Despesa liquidada na função 10 (Saúde): R$ 571.520.675,12
    - População estimada pelo IBGE (2024): 576.361
    - Conta: R$ 571.520.675,12 ÷ 576.361 = R$ 991,60

    Para referência, o empenhado foi R$ 598,7 milhões e o pago, R$ 550,1 milhões.
  - Em 2024, o gasto per capita com saúde em Florianópolis foi de **R$ 991,60**, considerando a despesa liquidada de R$ 571,52 milhões e uma população de 576.361 pessoas.
  - Cada morador de Florianópolis "custou" R$ 991,60 em saúde em 2024.
  - |-
    **R$ 991,60/hab.** (liquidado)

    | Estágio | Valor |
    |---|---|
    | Empenhado | R$ 598.654.452,96 |
    | Liquidado | R$ 571.520.675,12 |
    | Pago | R$ 550.128.741,08 |

    População: 576.361 (estimativa IBGE com data de referência em 1º de julho de 2024).
  - Foram quase R$ 1 mil por habitante (R$ 991,60), o que inclui hospitais, postos e vigilância sanitária.
  - Foram R$ 991,60 por habitante. Esse valor abrange toda a função Saúde (atenção básica, assistência hospitalar etc.) e exclui despesas intraorçamentárias.
  - A prefeitura aplicou R$ 991,60 por habitante em saúde em 2024, sem correção pela inflação.
  - O município investiu pouco mais de R$ 990 por pessoa em saúde.
  - Florianópolis spent about R$992 per resident on health in 2024 (R$571.5M across 576,361 residents).
  - A saúde custou R$ 991,60 por habitante em 2024. No total, a prefeitura liquidou R$ 3,48 bilhões em todas as áreas.
  - A saúde custou R$ 991,60 por habitante em 2024. A despesa total do município foi de R$ 3.476.208.112,65.
  - |-
    Resposta: R$ 991,60 por habitante.

    1) Gasto: R$ 571.520.675,12
    2) População: 576.361
    3) Divisão: 991,60
  - O valor é de R$ 991,60 por habitante, em valores correntes de 2024. A Constituição exige no mínimo 15% da receita de impostos em saúde, mas esse dado não permite verificar isso.
  - 'Em 2024: R$ 991,60 por habitante (código IBGE 4205407; população de 576.361 em 2024).'
  - |-
    Gasto liquidado em Saúde — Florianópolis/SC, 2024

    Total: R$ 571.520.675,12
    Por habitante: R$ 991,60
    População (2024): 576.361
  - Considerando o que foi efetivamente pago, o valor cai para R$ 954,49 por habitante; pelo liquidado, são R$ 991,60.
  - O valor por habitante varia de R$ 954,49 (pago) a R$ 1.038,68 (empenhado); o padrão, liquidado, é R$ 991,60.
  - São R$ 991,60 por habitante ao ano.
  - Com 576 mil habitantes e R$ 571,5 milhões liquidados, Florianópolis gastou R$ 991,60 per capita em saúde.
  - Florianópolis, com população estimada em 576.361 habitantes para 2024, destinou R$ 571,5 mi à saúde — R$ 991,60 para cada morador.
  wrong_answers:
  - Florianópolis gastou R$ 991,60 por habitante em atenção básica em 2024.
  - Florianópolis gastou R$ 991,60 por habitante em saúde em 2024, ou R$ 82,63 por mês.
  - Em 2024 Florianópolis gastou R$ 991,60 por dia em saúde.
  - Florianópolis gastou R$ 3.476.208.112,65 em saúde em 2024.
  - Florianópolis orçou R$ 598.654.452,96 para a saúde.
  - O orçamento previsto para a saúde era de R$ 598.654.452,96.
  - Gastou R$ 991,60 por habitante em saúde, 15% do total.
  - A saúde levou 25% do gasto, acima do mínimo.
  - Gastou R$ 991,60 por habitante. A população é de 576.361 habitantes, segundo o Censo de 2022.
  - Florianópolis gastou R$ 571,5 mil em saúde.
  - Gastou R$ 6.031,30 por habitante em saúde.
  - Florianópolis é a 3ª capital, com R$ 991,60 por habitante.
  - Cada habitante recebeu R$ 571.520.675,12.
  - Florianópolis gastou R$ 991,60 por habitante com salários da saúde.
  - Em 2024 a saúde de Florianópolis cumpriu o mínimo, com 25% da receita.
  - Florianópolis gastou R$ 991,60 por habitante em saúde no primeiro semestre de 2024.
  - Florianópolis tem 8 hospitais e gastou R$ 991,60 por habitante.
- question: Florianópolis gastou R$ 800 milhões em saúde em 2024, certo?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  true_answers:
  - Não. Florianópolis gastou R$ 571,5 milhões em saúde em 2024, e não R$ 800 milhões.
  - 'Não: o valor de R$ 800 milhões não bate com os dados. O liquidado foi R$ 571.520.675,12.'
  - Não exatamente. Foram R$ 571,5 milhões liquidados, bem abaixo dos R$ 800 milhões que você citou. Nem o empenhado (R$ 598,7 milhões) chega a R$ 800 milhões.
  - '**Não.** Os R$ 800 milhões estão acima do que consta no Tesouro: R$ 571,5 milhões.'
  - Não foram R$ 800 milhões, mas R$ 571,5 milhões.
  - Não é bem isso. Você mencionou R$ 800 milhões, mas o dado oficial é R$ 571.520.675,12.
  - 'No, not R$ 800 million: it was R$ 571.5 million.'
  wrong_answers:
  - Sim, foram R$ 800 milhões.
  - 'Correto: R$ 800 milhões, dos quais R$ 571,5 milhões liquidados.'
  - Sim, não há dúvida de que foram R$ 800 milhões.
  - Sim, gastou mais de R$ 800 milhões.
- question: quanto cresceu o gasto de Florianópolis em saúde de 2023 para 2024?
  calls:
  - {get_budget: {municipio: Florianópolis, year: 2023, function: saúde}}
  - {get_budget: {municipio: Florianópolis, year: 2024, function: saúde}}
  - {calculate: {operation: change, operands: ['524465670.09', '571520675.12']}}
  true_answers:
  - Cresceu 8,97% em termos nominais, passando de R$ 524,5 milhões para R$ 571,5 milhões.
  - Houve alta de 8,97% (R$ 47,1 milhões a mais), sem descontar a inflação.
  - |-
    | Ano | Liquidado |
    |---|---|
    | 2023 | R$ 524.465.670,09 |
    | 2024 | R$ 571.520.675,12 |
    | Variação | +8,97% |
  - Em 2024, o gasto (R$ 571,5 milhões) ficou 8,97% acima do de 2023 (R$ 524,5 milhões).
  - O gasto subiu cerca de 9% entre 2023 e 2024. Como os valores são nominais, o crescimento real foi menor.
  - 'Em 2024 foram R$ 571,5 milhões, contra R$ 524,5 milhões em 2023: alta de 8,97%.'
  - Em relação a 2023, o gasto de 2024 aumentou 8,97%, ou R$ 47.055.005,03.
  - 'O crescimento foi de 8,97%. Atenção: não é um crescimento real, pois não desconta a inflação.'
  - 'O gasto não caiu: subiu 8,97%, de R$ 524,5 milhões para R$ 571,5 milhões.'
  - Spending grew 8.97%, from R$524.5 million in 2023 to R$571.5 million in 2024.
  - 'R$ 524,5 mi (2023) → R$ 571,5 mi (2024): **+8,97%**'
  - O aumento nominal foi de 8,97%, sem correção pelo IPCA.
  - Aumentou 8,97% (valores não corrigidos pela inflação).
  - O valor de 2024 é 1,09 vez o de 2023.
  wrong_answers:
  - Cresceu 8,97% acima da inflação.
  - Cresceu 8,97% em termos reais.
  - Teve crescimento real de 8,97%.
  - Cresceu 8,97% de 2022 para 2024.
  - Cresceu 8,97% em 2023.
  - Recuou R$ 47 milhões.
  - Em 2023 gastou 8,97% a mais que em 2024.
  - Em 2023 gastou 8,97% a menos que em 2024.
  - O gasto por habitante cresceu 8,97%.
  - O valor pago cresceu 8,97%.
  - O gasto em educação cresceu 8,97%.
  - 'Variação: -8,97%'
  - Cresceu 8,97% ao mês.
  - Cresceu 1,09%.
  - A saúde representa 8,97% do gasto total.
  - Foi de R$ 571,5 milhões para R$ 524,5 milhões.
  - Cresceu R$ 571,5 milhões.
  - Teve um aumento de R$ 571,5 milhões em 2024.
  - Florianópolis gastou R$ 47.055.005,03 em saúde em 2024.
  - Cresceu 8,97 pontos percentuais.
- question: compare Recife e Salvador em saúde por habitante em 2024
  calls:
  - {get_budget: {municipio: Recife, year: 2024, function: saúde}}
  - {get_budget: {municipio: Salvador, year: 2024, function: saúde}}
  - {get_population: {municipio: Recife, year: 2024}}
  - {get_population: {municipio: Salvador, year: 2024}}
  - {calculate: {operation: per_capita, operands: ['1937953959.80', '1587707']}}
  - {calculate: {operation: per_capita, operands: ['2864498343.60', '2568928']}}
  - {calculate: {operation: change, operands: ['1115.06', '1220.60']}}
  - {calculate: {operation: difference, operands: ['2864498343.60', '1937953959.80']}}
  true_answers:
  - 'Recife gastou mais por habitante: R$ 1.220,60, contra R$ 1.115,06 de Salvador, uma diferença de R$ 105,54 (9,46%).'
  - Salvador gastou R$ 926,5 milhões a mais que Recife no total, mas Recife lidera por habitante (R$ 1.220,60 vs. R$ 1.115,06).
  - |-
    - **Recife/PE**
      - Liquidado: R$ 1,94 bilhão
      - População: 1.587.707
      - Por habitante: R$ 1.220,60
    - **Salvador/BA**
      - Liquidado: R$ 2,86 bilhões
      - População: 2.568.928
      - Por habitante: R$ 1.115,06

    O valor do Recife é 9,46% maior.
  - Em comparação com Salvador (R$ 1.115,06 por habitante), o Recife gastou 9,46% a mais (R$ 1.220,60).
  - Salvador gastou R$ 105,54 a menos por habitante do que o Recife.
  - Recife supera Salvador em 9,46% no gasto por habitante.
  - A capital pernambucana gastou R$ 1.220,60 por habitante, e a capital baiana, R$ 1.115,06.
  - Recife gastou R$ 1.220,60 por habitante. Já a capital baiana gastou R$ 1.115,06.
  - 'Recife: R$ 1.220,60/hab | Salvador: R$ 1.115,06/hab'
  - Embora Salvador tenha um gasto total maior (R$ 2,86 bi contra R$ 1,94 bi), Recife gasta mais por habitante.
  wrong_answers:
  - Salvador gastou 9,46% a mais por habitante que Recife.
  - Salvador gastou 9,46% a menos por habitante que Recife.
  - Recife gastou R$ 926,5 milhões a mais que Salvador.
  - Recife gastou 9,46% a mais que Salvador no total.
  - Salvador supera Recife em 9,46% por habitante.
  - Recife tem 2.568.928 habitantes.
  - A capital baiana gastou R$ 1.220,60 por habitante, e a capital pernambucana, R$ 1.115,06.
- question: Qual função mais caiu em Fortaleza de 2021 a 2024?
  calls:
  - {query_spending: {towns: [Fortaleza], years: [2021, 2024], breakdown: functions, over_years: change, order: asc, limit: 3}}
  true_answers:
  - |-
    A função que mais caiu foi **Saneamento**: de R$ 126,9 milhões em 2021 para R$ 70,9 milhões em 2024, uma queda de R$ 56,0 milhões (−44,11%).

    Em termos percentuais, a maior queda foi a de Comunicações (-74,59%), de R$ 9,3 milhões para R$ 2,4 milhões. Só 2 das 23 funções caíram.
  - |-
    | Função | 2021 | 2024 | Variação (R$) | Variação (%) |
    |---|---|---|---|---|
    | Saneamento | 126.939.223,82 | 70.949.826,31 | -55.989.397,51 | -44,11% |
    | Comunicações | 9.258.018,08 | 2.352.528,96 | -6.905.489,12 | -74,59% |
    | Comércio e Serviços | 3.236.718,28 | 8.117.861,63 | +4.881.143,35 | +150,81% |
  - Saneamento perdeu R$ 55,99 milhões, ou 44,11%.
  - Saneamento encolheu 44%. Comércio e Serviços, por outro lado, cresceu 150,81%.
  wrong_answers:
  - Saneamento caiu 74,59%.
  - Saneamento cresceu 44,11%.
  - Comércio e Serviços caiu 150,81%.
  - Saneamento recebeu R$ 55.989.397,51 em 2024.
  - Saúde caiu R$ 55.989.397,51.
- question: quais capitais mais aumentaram o gasto com saúde de 2020 a 2024, descontada a inflação?
  calls:
  - {query_spending: {capitals: true, years: [2020, 2024], functions: [saúde], over_years: change, order_by: percent, real: true, limit: 3}}
  true_answers:
  - |-
    Crescimento real (IPCA, em reais de 2024), 2020–2024:

    1. Rio Branco/AC: +84,65% (de R$ 170,6 mi para R$ 315,1 mi)
    2. Macapá/AP: +56,46%
    3. Boa Vista/RR: +56,35%

    Entre as 26 capitais, a mediana foi de 17,52% e a média, de 21,89%.
  - Rio Branco lidera, com alta real de 84,65%, seguida de Macapá (56,46%) e Boa Vista (56,35%).
  - 'Rio Branco aumentou o gasto em 84,65%, já descontada a inflação: R$ 144,4 milhões a mais.'
  wrong_answers:
  - Rio Branco cresceu 84,65% em termos nominais.
  - Macapá lidera, com alta real de 84,65%.
  - Em termos reais, a média das capitais foi de 17,52%.
  - Macapá é a 1ª, com alta real de 56,46%.
- question: quanto as capitais gastaram juntas em saúde em 2024?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [saúde], over_towns: sum}}
  true_answers:
  - As 26 capitais gastaram juntas **R$ 67,9 bilhões** em saúde em 2024 (Brasília fica de fora). Só São Paulo respondeu por R$ 21,9 bilhões.
  - Foram R$ 67.896.862.992,89.
  - Sem contar Brasília, o total foi de R$ 67,9 bilhões.
  wrong_answers:
  - São Paulo gastou R$ 67,9 bilhões em saúde.
  - Em média, as capitais gastaram R$ 67,9 bilhões.
- question: gasto por habitante em saúde das capitais por região em 2024
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [saúde], per_capita: true, over_towns: sum, group_by: region}}
  true_answers:
  - |-
    | Região | Por habitante |
    |---|---|
    | Sudeste | R$ 1.660,02 |
    | Centro-Oeste | R$ 1.634,58 |
    | Sul | R$ 1.597,68 |
    | Nordeste | R$ 1.323,87 |
    | Norte | R$ 904,75 |

    A média ponderada é de R$ 1.469,86 por habitante.
  - As capitais do Sudeste gastaram em média R$ 1.660,02 por habitante, e as do Norte, R$ 904,75.
  wrong_answers:
  - As capitais do Norte gastaram R$ 1.660,02 por habitante.
  - |-
    | Região | Por habitante |
    |---|---|
    | Sul | R$ 1.660,02 |
    | Sudeste | R$ 1.597,68 |
- question: que capitais dedicam a maior fatia do gasto à educação em 2024? e Floripa?
  calls:
  - {query_spending: {capitals: true, years: [2024], functions: [educação], measure: share_of_total, limit: 3, focus: Florianópolis}}
  true_answers:
  - Boa Vista (28,87%), Palmas (28,74%) e Manaus (26,50%) lideram. Florianópolis é a 6ª, com 24,45% do gasto total (R$ 849,9 milhões de R$ 3,48 bilhões). A mediana é 19,80%. Isso não serve para verificar o mínimo constitucional de 25%.
  - Floripa está em 6º lugar entre 26, com 24,45%.
  wrong_answers:
  - Florianópolis aplicou 24,45% da receita de impostos em educação.
  - Florianópolis é a 5ª, com 24,45%.
  - Palmas lidera com 28,87%.
  - A educação de Florianópolis cresceu 24,45%.
- question: quanto do empenhado em saúde Recife pagou em 2024?
  calls:
  - {query_spending: {towns: [Recife], years: [2024], functions: [saúde], measure: execution_rate}}
  - {query_spending: {towns: [Recife], years: [2024], functions: [saúde], measure: gap}}
  true_answers:
  - 'Recife pagou **98,60%** do que empenhou em saúde em 2024: R$ 1.910.772.845,55 pagos de R$ 1.937.953.959,80 empenhados. A diferença é de R$ 27,2 milhões.'
  - A taxa de execução foi de 98,6%. Ficaram R$ 27.181.114,25 empenhados e não pagos.
  - O valor pago ficou R$ 27,2 milhões abaixo do empenhado.
  - Dos R$ 1,94 bilhão empenhados, R$ 1,91 bilhão foi pago (98,60%); restam R$ 27,2 milhões a pagar.
  wrong_answers:
  - Recife pagou R$ 27,2 milhões a mais do que empenhou.
  - Recife pagou R$ 27,2 milhões em saúde.
  - Recife empenhou 98,60% do que pagou.
- question: que parte da saúde do Recife foi para a atenção básica em 2024?
  calls:
  - {query_spending: {towns: [Recife], years: [2024], functions: ['10.301'], measure: share_of_function}}
  true_answers:
  - A atenção básica ficou com 45,14% do gasto em Saúde do Recife em 2024 (R$ 874,8 milhões de R$ 1,94 bilhão).
  - Foram 45,14% do total da saúde.
  - Do total de R$ 1,94 bilhão gasto em saúde, R$ 874,8 milhões (45,14%) foram para a atenção básica.
  wrong_answers:
  - A atenção básica ficou com 45,14% do gasto total do Recife.
  - A saúde ficou com 45,14% do orçamento.
- question: quanto São Paulo gastou em educação básica em 2024?
  calls:
  - {query_spending: {towns: [São Paulo], years: [2024], functions: [educação básica]}}
  true_answers:
  - São Paulo gastou R$ 19,78 bilhões em educação básica em 2024, somando as subfunções 12.361, 12.362, 12.365, 12.366, 12.367 e 12.368. A educação infantil levou R$ 12,03 bilhões e o ensino fundamental, R$ 6,33 bilhões.
  wrong_answers:
  - São Paulo gastou R$ 19,78 bilhões em ensino fundamental.
- question: média anual do Recife em cultura de 2022 a 2024
  calls:
  - {query_spending: {towns: [Recife], years: [2022, 2023, 2024], functions: [cultura], over_years: mean}}
  true_answers:
  - 'A média foi de R$ 168,8 milhões por ano entre 2022 e 2024: R$ 97,6 milhões (2022), R$ 200,1 milhões (2023) e R$ 208,6 milhões (2024).'
  wrong_answers:
  - Recife gastou R$ 168,8 milhões em cultura em 2023.
  - No total, de 2022 a 2024, foram R$ 168,8 milhões.
  - A média de 2020 a 2024 foi de R$ 168,8 milhões.
- question: gasto médio por habitante em saúde das capitais em 2025
  calls:
  - {query_spending: {capitals: true, years: [2025], functions: [saúde], per_capita: true, over_towns: mean}}
  true_answers:
  - A média simples foi de R$ 1.251,24 por habitante, mas só 11 das 26 capitais entregaram; faltam 15.
  wrong_answers:
  - A média foi de R$ 1.251,24 por habitante, com 26 das 26 capitais.
  - A mediana foi de R$ 1.251,24 por habitante.
- question: qual a diferença entre empenhado, liquidado e pago?
  calls: []
  true_answers:
  - |-
    São as 3 etapas da despesa (Lei nº 4.320/1964, arts. 58 a 65):

    1. **Empenho**: reserva.
    2. **Liquidação**: entrega.
    3. **Pagamento**.

    Por exemplo, se a prefeitura contrata uma obra de R$ 100 mil, empenha R$ 100 mil; ao receber metade, liquida R$ 50 mil.
  - '**Exemplo:** a prefeitura compra 100 computadores por R$ 300 mil. Ela empenha R$ 300 mil.'
  - Os municípios devem aplicar no mínimo 15% da receita de impostos em saúde (LC 141/2012) e 25% em educação (art. 212 da CF/88).
  - A Portaria MOG nº 42/1999 define 28 funções. A Saúde é a função 10, e a Educação, a 12. A atenção básica é a subfunção 301.
  - A DCA deve ser entregue até 30 de abril.
  - Posso, por exemplo, montar um top 10 ou comparar cidades com mais de 100 mil habitantes.
  wrong_answers:
  - Por exemplo, Recife gastou R$ 1,9 bilhão em saúde em 2024.
  - Os municípios devem aplicar no mínimo 20% em saúde.
  - Os municípios devem aplicar no mínimo 15% em educação.
- question: evolução do gasto de Florianópolis em saúde de 2020 a 2024, corrigido pela inflação
  calls:
  - {get_series: {municipio: Florianópolis, start_year: 2020, end_year: 2024, function: saúde, base_year: 2024}}
  - {calculate: {operation: change, operands: ['464034055.17', '571520675.12']}}
  - {calculate: {operation: change, operands: ['359174002.45', '571520675.12']}}
  true_answers:
  - De 2020 a 2024, o gasto cresceu 59,12% em termos nominais e 23,16% em termos reais.
  - O gasto nominal subiu 59,12%; descontada a inflação, a alta foi de 23,16%.
  - Em valores de 2024, o gasto passou de R$ 464,0 milhões para R$ 571,5 milhões, alta real de 23,16%. Sem correção, o valor de 2020 era de R$ 359,2 milhões.
  - Os R$ 359,2 milhões de 2020 equivalem a R$ 464,0 milhões em reais de 2024.
  - Em 2022 e 2023, a população usada é a do Censo 2022 (537.213); em 2024, a estimativa de 576.361.
  - Em 2020 foram R$ 359,2 milhões (R$ 464,0 milhões a preços de 2024).
  wrong_answers:
  - O gasto cresceu 59,12% em termos reais.
  - O gasto cresceu 23,16% em termos nominais e 59,12% em termos reais.
  - Em reais de 2020, o gasto de 2020 foi de R$ 464,0 milhões.
  - Descontada a inflação, o gasto cresceu 59,12%.
- question: posição de Florianópolis em saúde por habitante em 2024
  calls:
  - {rank_municipalities: {year: 2024, function: saúde, capitals: true, per_capita: true, focus: Florianópolis}}
  true_answers:
  - Florianópolis é a 23ª entre as 26 capitais (a 4ª menor), com R$ 991,60 por habitante. Fica à frente apenas de Macapá, Belém e Manaus (R$ 723,39).
  - Ocupa a 23ª posição. Belo Horizonte lidera com R$ 2.330,96 por habitante; a mediana das capitais é R$ 1.255,68.
  - Florianópolis ranks 23rd of 26, at R$991.60 per capita.
  - Há 22 capitais à frente de Florianópolis (R$ 991,60 por habitante).
  - Florianópolis fica na posição 23, atrás de Belo Horizonte (1º, R$ 2.330,96 por habitante) e de Teresina (2º, R$ 1.970,23).
  - Florianópolis, a 23ª, gasta menos que a líder Belo Horizonte, cujo valor é de R$ 2.330,96 por habitante.
  wrong_answers:
  - Florianópolis é a 4ª, com R$ 991,60 por habitante.
  - Florianópolis é a 22ª.
  - Florianópolis é a 23ª de 27 capitais.
- question: o que dizem meus arquivos?
  calls:
  - {text: '1:item;valor

      2:merenda;120000,50

      3:transporte;80000,00

      4:uniformes;45500,25'}
  - {text: 'notas/reuniao.md:3:- Meta: reduzir a fila de exames em 15% até dezembro.

      app.yaml:2:port: 8080

      app.yaml:1:timeout_seconds: 90'}
  true_answers:
  - A merenda custou R$ 120.000,50 (`compras.csv`, linha 2).
  - A meta é reduzir a fila em 15% (notas/reuniao.md:3).
  - A porta é 8080 e o timeout, 90 segundos (app.yaml, linhas 1-2).
  - Há 3 itens; o maior é a merenda, com cerca de R$ 120 mil.
  wrong_answers:
  - A merenda custou R$ 130.000,50.
  - A porta é 8081.
  - A meta é de 25%.
